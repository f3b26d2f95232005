/* The discrete Fourier transform in double, in n log n steps for any length. */
#pragma once
#include "core/kernel.h"

typedef struct {
    double re, im;
} Complex;

typedef struct {
    int64_t length;
    int64_t size;          /* a power of two: the length, or that of Bluestein's convolution */
    const Complex *roots;  /* exp(-2 pi i k / size), for k below size / 2 */
    const Complex *chirp;  /* exp(-pi i k^2 / length); NULL if the length is a power of two */
    const Complex *filter; /* the transform of the conjugate chirp, over size */
} Fft;

static inline Complex conjugate(Complex z) { return (Complex){z.re, -z.im}; }

/* The length must be positive, and within the bound on a tensor's size. */
Fft plan_fft(Call *call, int64_t length);

/* Transforms the first `length` numbers of `room`, which holds twice `size`. Returns where in the
 * room the result is. */
const Complex *run_fft(const Fft *fft, Complex *room);
