"""Tables, images, ontologies, public sets and simulated studies."""
