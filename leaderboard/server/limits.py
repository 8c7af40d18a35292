"""What one request, or one worker, may be asked for. docs/http.md states the same numbers."""

BODY_BYTES = 1024 * 1024
BODY_SECONDS = 10
QUERY_BYTES = 16 * 1024
BATCH = 1000  # As many as every back end applies atomically.
PAGE = 1000
BINS = 100
SEARCH_DEPTH = 5000

STREAMS = 1000
STREAM_ENTRIES = 100
STALL_SECONDS = 30
CONNECTIONS = 8192  # Streams count among these, and must leave room for all other requests.

CACHE_BYTES = 16 * 1024 * 1024
