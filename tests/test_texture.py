"""Sound texture, against closed forms and a slow and obvious version.

benchmarks/box_texture.py compares it with the original toolbox's outputs.
"""

import numpy as np
import pytest
from scipy import signal, stats

from clonk.model.texture import texture
from clonk.stimuli.errors import InputError

T = np.arange(40_000) / 20_000
EDGES = np.linspace(*9.265 * np.log1p(np.array([20, 10_000]) / 228.8455), 32)  # ERB


def slow_envelope(samples, band):
    erb = 9.265 * np.log1p(np.abs(np.fft.fftfreq(len(samples), 1 / 20_000)) / 228.8455)
    low, high = EDGES[band - 1], EDGES[band + 1]
    gains = np.cos((erb - EDGES[band]) / (high - low) * np.pi) * ((low < erb) & (erb < high))
    passed = np.fft.ifft(np.fft.fft(samples / np.sqrt(np.mean(samples**2)) / 100) * gains).real
    return signal.resample_poly(np.abs(signal.hilbert(passed)) ** 0.3, 1, 50).clip(0)


@pytest.mark.parametrize("seed", range(3))
def test_envelope_statistics_are_those_of_scipys_own_tools(seed):
    rng = np.random.default_rng(seed)
    samples = rng.standard_normal(len(T)) * rng.random(80).repeat(500) ** 4
    band, found = rng.integers(1, 29), texture(samples, 20_000)
    one, other = slow_envelope(samples, band), slow_envelope(samples, band + 2)
    expected = [one.mean(), stats.variation(one), stats.skew(one), stats.kurtosis(one) + 3]
    moments = [m[band] for m in (found.mean, found.variation, found.skew, found.kurtosis)]
    assert moments == pytest.approx(expected, rel=1e-4)
    assert found.correlation[band, band + 2] == pytest.approx(
        np.corrcoef(one, other)[0, 1], abs=1e-5
    )
    assert found.band_variance.sum() == pytest.approx(1e-4, rel=1e-3)
    assert found.vector().shape == (1707,)


def tone(band, envelope):
    """Its compressed envelope is the given one."""
    pitch = round(228.8455 * np.expm1(EDGES[band] / 9.265))
    return envelope ** (1 / 0.3) * np.sin(2 * np.pi * pitch * T)


@pytest.mark.parametrize("phase", [0, 1, np.pi])
def test_modulation_statistics_show_the_rate_and_the_phases_of_an_envelope(phase):
    turn = 2 * np.pi * 12.5 * T
    one = tone(22, 1 + 0.3 * np.cos(turn) + 0.1 * np.cos(2 * turn + phase))
    found = texture(one + tone(26, 1 + 0.3 * np.cos(turn - phase)), 20_000, windowed=False)
    assert np.geomspace(0.5, 200, 20)[found.modulation_power[26].argmax()] == pytest.approx(
        12, abs=1
    )
    assert found.modulation_power[26].sum() == pytest.approx(1, abs=0.1)
    assert found.c1[22, 26, 2] == pytest.approx(np.cos(phase), abs=0.05)
    assert found.c2[22, 3] == pytest.approx([np.cos(phase), np.sin(phase)], abs=0.06)


def test_level_and_sample_rate_do_not_matter_and_silence_is_refused():
    noise = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).standard_normal(len(T)))
    slow, fast = texture(noise, 20_000), texture(9 * signal.resample(noise, 88_200))
    assert fast.mean[:29] == pytest.approx(slow.mean[:29], rel=0.005)
    with pytest.raises(InputError):
        texture(np.zeros(88_200))
