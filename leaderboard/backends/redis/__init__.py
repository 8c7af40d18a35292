"""Boards on Redis or Valkey: the contract's calls as Lua scripts."""
