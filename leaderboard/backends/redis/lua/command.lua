-- ARGV[3...]: one command on the KEYS; through a script, as replies then have one shape.
return redis.call(unpack(ARGV, 3))
