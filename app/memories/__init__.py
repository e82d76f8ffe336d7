"""Translation memories: TMX exchange, concordance and maintenance."""
