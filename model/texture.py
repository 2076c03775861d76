"""Sound texture statistics (McDermott & Simoncelli 2011), as their toolbox measures them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
import soxr

from ..stimuli.audio import RATE
from ..stimuli.errors import InputError

AUDIO_RATE, ENVELOPE_RATE = 20_000, 400  # Hz
BANDS = 32  # with the low-pass and the high-pass
_DECIMATION = AUDIO_RATE // ENVELOPE_RATE
_REACH = 10  # of the decimating filter, in envelope samples to each side
_RMS = 0.01
_COMPRESSION = 0.3
_OFFSETS, _C1_OFFSETS = (1, 2, 3, 5, 8, 11, 16, 21), (1, 2)  # between correlated bands
_AT_ONCE = 8  # bands; more would not stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Texture:
    """Of the compressed envelopes of the cochlear bands, unless noted."""

    band_variance: np.ndarray  # [bands] of the bands themselves
    mean: np.ndarray  # [bands]
    variation: np.ndarray  # [bands] standard deviation over mean
    skew: np.ndarray  # [bands]
    kurtosis: np.ndarray  # [bands]
    modulation_power: np.ndarray  # [bands, 20] as a share of the variance
    correlation: np.ndarray  # [bands, bands]
    c1: np.ndarray  # [bands, bands, 6] between bands, within an octave of modulation
    c2: np.ndarray  # [bands, 6, 2] within a band, between octaves; real and imaginary

    def vector(self) -> np.ndarray:
        """The 1,707 statistics of their model."""
        parts = [self.mean, self.variation, self.skew, self.kurtosis, self.modulation_power]
        parts += [self.correlation.diagonal(offset) for offset in _OFFSETS]
        parts += [self.c1.diagonal(offset) for offset in _C1_OFFSETS]
        return np.concatenate([part.ravel() for part in (*parts, self.c2)], dtype=np.float32)


def texture(samples: np.ndarray, rate: int = RATE, windowed: bool = False) -> Texture:
    """Of mono samples. `windowed` fades the ends out of the averages, as the toolbox's default."""
    if len(samples) < rate or not samples.any():
        raise InputError("a texture needs at least 1 s of sound")
    if rate != AUDIO_RATE:
        samples = soxr.resample(samples, rate, AUDIO_RATE)
    samples = samples[: len(samples) - len(samples) % (2 * _DECIMATION)].astype(float)
    envelopes, band_variance = _envelopes(samples * _RMS / np.sqrt(np.square(samples).mean()))
    length = envelopes.shape[1]
    weights = _window(length) if windowed else np.ones(length)
    weights /= weights.sum()

    mean = envelopes @ weights
    centred = envelopes - mean[:, None]
    squares = centred**2
    variance = squares @ weights
    spectra = scipy.fft.rfft(envelopes).astype(np.complex64)[:, None]
    constant_q, octave_filters = _modulation_filters(length)
    octaves = scipy.fft.ifft(2 * spectra * octave_filters, length)  # analytic
    doubled = (octaves[:, :-1] ** 2).real / np.abs(octaves[:, :-1])
    above = octaves[:, 1:]
    c2 = (doubled * above) @ weights / np.sqrt((doubled**2 @ weights) * (above.real**2 @ weights))
    return Texture(
        band_variance,
        mean,
        np.sqrt(variance) / mean,
        (squares * centred) @ weights / variance**1.5,
        squares**2 @ weights / variance**2,
        scipy.fft.irfft(spectra * constant_q) ** 2 @ weights.astype(np.float32) / variance[:, None],
        _correlation(envelopes, weights),
        np.stack([_correlation(band, weights) for band in above.real.swapaxes(0, 1)], axis=-1),
        np.stack([c2.real, c2.imag], axis=-1),
    )


def _envelopes(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compressed envelopes [bands, time] at 400 Hz, and the variance of each band."""
    length, frames = len(samples), len(samples) // _DECIMATION
    spectrum, filters = scipy.fft.rfft(samples), _cochlear_filters(length)
    one_sided = np.r_[1, np.full(len(spectrum) - 2, 2), 1]
    powers = np.r_[0, (one_sided * np.abs(spectrum) ** 2)[1:]] / (length * (length - 1))
    spectrum *= one_sided
    envelopes, variances = np.zeros((BANDS, frames + 2 * _REACH)), np.zeros(BANDS)
    for first in range(0, BANDS, _AT_ONCE):
        analytic = np.zeros((_AT_ONCE, length), np.complex64)
        for row, (bins, gains) in enumerate(filters[first : first + _AT_ONCE]):
            analytic[row, bins] = spectrum[bins] * gains
            variances[first + row] = powers[bins] @ gains**2
        levels = np.abs(scipy.fft.ifft(analytic, overwrite_x=True))
        np.power(levels, np.float32(_COMPRESSION), out=levels)
        # One product gives what each frame adds to each of the envelope samples around it.
        shares = (_decimator() @ levels.reshape(-1, _DECIMATION).T).reshape(-1, _AT_ONCE, frames)
        for lag, share in enumerate(shares):
            envelopes[first : first + _AT_ONCE, lag : lag + frames] += share
    return envelopes[:, _REACH:-_REACH].clip(0), variances


def _correlation(signals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """As in the toolbox, only the products are weighted, so a window can take it past 1."""
    scaled = (signals - signals.mean(axis=1, keepdims=True)) / signals.std(axis=1, keepdims=True)
    return scaled * weights @ scaled.T


@lru_cache(maxsize=4)
def _cochlear_filters(length: int) -> list[tuple[slice, np.ndarray]]:
    """Half cosines, evenly spaced on the ERB scale from 20 Hz to 10 kHz. Their powers sum to 1."""
    erbs = np.log1p(np.r_[20, scipy.fft.rfftfreq(length, 1 / AUDIO_RATE)] / 228.8455)
    places = ((erbs[1:] - erbs[0]) / (erbs[-1] - erbs[0]) * (BANDS - 1)).clip(0)
    filters = []
    for band in range(BANDS):
        first, last = np.flatnonzero(np.abs(places - band) < 1)[[0, -1]].tolist()
        bins = slice(first, last + 1)
        filters.append((bins, _half_cosine(places[bins] - band)))
    return filters


@lru_cache(maxsize=4)
def _modulation_filters(length: int) -> tuple[np.ndarray, np.ndarray]:
    """Gains [filters, bins] of 20 bands with Q = 2 from 0.5 to 200 Hz, and of 7 octaves."""
    hertz = scipy.fft.rfftfreq(length, 1 / ENVELOPE_RATE)
    centres = np.geomspace(0.5, 200, 20)
    constant_q = _half_cosine(2 * (hertz / centres[:, None] - 1))
    middle = (hertz >= centres[3]) & (hertz <= centres[-4])
    constant_q /= np.sqrt((constant_q[:, middle] ** 2).sum(axis=0).mean())
    octaves = _half_cosine(np.log2(hertz.clip(1e-9) / 100) + np.arange(6, -1, -1)[:, None])
    return constant_q.astype(np.float32), octaves.astype(np.float32)


def _half_cosine(offsets: np.ndarray) -> np.ndarray:
    return np.where(np.abs(offsets) < 1, np.cos(np.pi / 2 * offsets), 0)


@lru_cache(maxsize=1)
def _decimator() -> np.ndarray:
    """MATLAB's resampling filter, a sinc in a Kaiser window, as [lags, samples of a frame]."""
    half = _REACH * _DECIMATION
    taps = np.sinc(np.arange(-half, half + 1) / _DECIMATION) * np.kaiser(2 * half + 1, 5)
    padded = np.r_[taps / taps.sum(), np.zeros(_DECIMATION - 1)]
    return padded.reshape(-1, _DECIMATION)[::-1].astype(np.float32)


def _window(length: int) -> np.ndarray:
    """Flat, between raised-cosine ramps whose length the toolbox takes from the whole seconds."""
    seconds = round(length / ENVELOPE_RATE)
    ramp = length // (seconds + 1)
    rise = np.sin(np.pi / 2 * np.arange(1, ramp + 1) / ramp) ** 2
    window = np.r_[rise, np.ones((seconds - 1) * ramp), 1 - rise]
    return np.pad(window, (0, length - len(window)))
