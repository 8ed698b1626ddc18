"""The fast Fourier transform, for any length. SIMD lanes go across lines, so butterflies are scalar code."""
