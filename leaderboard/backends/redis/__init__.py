"""Boards on Redis or Valkey: one Lua script for each operation."""
