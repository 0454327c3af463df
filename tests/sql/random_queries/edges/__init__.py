"""Very many cheap queries over many small tables of edge values, each answered in five ways."""
