"""The paper's three trained models, on either of two networks."""
