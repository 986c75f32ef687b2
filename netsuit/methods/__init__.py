"""Ways to estimate RTTs. Each is one file, and one line in a list here."""

from netsuit.methods import classical, gnp, least_squares, virtual_landmarks

EMBEDDINGS = (
    classical.METHOD,
    virtual_landmarks.METHOD,
    virtual_landmarks.ALL_HOSTS_METHOD,
    gnp.METHOD,
    least_squares.METHOD,
)
