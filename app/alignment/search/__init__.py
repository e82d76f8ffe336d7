"""The sentence aligner: a conditional random field over a band of the source-by-target grid."""
