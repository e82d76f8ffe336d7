"""Next-word prediction and the adaptation of MT, from the evidence in the attached memories."""
