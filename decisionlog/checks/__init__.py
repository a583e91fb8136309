"""The rules of `declog check`, and the engine that runs them."""
