"""From images to answers: the Decoder, its flags and its files."""

from cogstruct.decoder.estimator import Decoder

__all__ = ["Decoder"]
