"""One module for each kind of input. `data.loading` chooses among them."""
