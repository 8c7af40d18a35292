-- KEYS[1]: a channel. Returns how many listen on it.
return redis.call('PUBSUB', 'SHARDNUMSUB', KEYS[1])[2]
