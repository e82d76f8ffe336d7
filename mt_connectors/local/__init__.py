"""Local MT engines: installing models and translating with them."""
