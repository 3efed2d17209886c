import numpy as np
import pytest

from rnca_gui.methods.nca.orientation import align, effective_rank, first_orientation

RANDOM = np.random.default_rng(0)
A, TURN = RANDOM.normal(size=(3, 8)), np.linalg.qr(RANDOM.normal(size=(3, 3))).Q


@pytest.mark.parametrize("sign", [1, -1])
def test_rank_one_shows_as_identical_rows_that_face_the_given_way(sign):
    single = np.outer([1, -2, 2], A[0])
    shown = first_orientation(single, toward=sign * A[0]) @ single
    np.testing.assert_allclose(shown, np.tile(sign * np.sqrt(3) * A[0], (3, 1)))


def test_the_first_picture_does_not_depend_on_how_the_fit_was_turned():
    np.testing.assert_allclose(first_orientation(TURN @ A) @ TURN @ A, first_orientation(A) @ A)


def test_align_undoes_a_rotation():
    np.testing.assert_allclose(align(TURN @ A, A), TURN.T, atol=1e-9)


def test_the_laplacian_prior_only_reorders_and_negates():
    shuffle = np.array([[0, -1, 0], [0, 0, 1], [1, 0, 0]])
    assert np.array_equal(align(shuffle @ A + 0.05, A, rotate=False), shuffle.T)


@pytest.mark.parametrize("rank", [0, 1, 3])
def test_turns_are_orthogonal_and_an_aligned_fit_stays_put(rank):
    B = TURN[:, :rank] @ A[:rank]
    for Q in first_orientation(B), align(B, A), align(A, B), align(B, A, rotate=False):
        np.testing.assert_allclose(Q @ Q.T, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(align(B, B), np.eye(3), atol=1e-3)


@pytest.mark.parametrize("rank", [0, 1, 2, 3])
def test_effective_rank_counts_equal_singular_values(rank):
    assert effective_rank(TURN[:, :rank] @ TURN[:rank]) == pytest.approx(rank)
