"""Machine translation: one module per engine behind one protocol."""
