"""Boards, views, periods and stores, written once as coroutines. `blocking` drives them."""
