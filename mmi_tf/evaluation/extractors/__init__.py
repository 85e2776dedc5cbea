"""Networks whose features and logits feed FID, KID, the Inception score and accuracy."""
