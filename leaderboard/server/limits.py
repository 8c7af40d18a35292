"""What one request, or one worker, may be asked for. docs/http.md states the same numbers."""

BODY_BYTES = 1024 * 1024
BODY_SECONDS = 10
QUERY_BYTES = 16 * 1024
BATCH = 1000  # As many as every back end applies atomically.
PAGE = 1000
LONG_POLL = 60  # Seconds that a request may wait for a change.
BINS = 100
GRANTED_ATTEMPTS = 1_000_000
LONG_READ = 100  # Reads of more entries take turns.

STREAMS = 1000
STREAM_ENTRIES = 100
STALL_SECONDS = 30
CONNECTIONS = 8192  # Streams count among these, and must leave room for all other requests.

PLAYER_RATE = 10  # Requests a second.
PLAYER_BURST = 100
PLAYER_BYTE_RATE = 2 * 1024  # Bytes a second, of the text that a player's submits store.
PLAYER_BYTE_BURST = 1024 * 1024
PLAYER_STREAMS = 8
REMEMBERED_PLAYERS = 20_000

LARGE_BYTES = 64 * 1024  # A socket's own buffer takes a smaller response.
UNSENT_BYTES = 64 * 1024 * 1024
CROWDED_STALL_SECONDS = 1  # In place of STALL_SECONDS, while other responses wait for room.

CACHE_BYTES = 16 * 1024 * 1024

GRACE_SECONDS = 3  # For requests under way when the server is told to stop.
KILL_SECONDS = 15  # Until a worker that has not stopped is killed.
