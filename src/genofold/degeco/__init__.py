"""deGeco: a contact map explained as chromatin states that interact with set affinities."""
