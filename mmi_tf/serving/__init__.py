"""A trained model as graphs in the user's units, and their way to TensorFlow Serving."""
