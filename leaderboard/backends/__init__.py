"""Where boards are kept. Each back end fulfils `contract.Backend`."""
