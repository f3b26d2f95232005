#include "ops/signal/fft.h"
#include <math.h>

static Complex times(Complex a, Complex b) {
    return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* exp(-2 pi i k / n) for 0 <= k < n. Whole quarter turns are taken out first, so they are exact. */
static Complex root_of_unity(int64_t k, int64_t n) {
    double angle = M_PI_2 * (double)(4 * k % n) / (double)n;
    Complex z = {cos(angle), -sin(angle)};
    for (int64_t quarter = 0; quarter < 4 * k / n; quarter++)
        z = (Complex){z.im, -z.re};
    return z;
}

/* Stockham's radix-2 passes, which alternate between two arrays and need no reordering. Each
 * splits `count` interleaved transforms into twice as many of half the length. */
static Complex *power_of_two(const Fft *fft, Complex *from, Complex *to) {
    int64_t half = fft->size / 2;
    for (int64_t count = 1; count <= half; count *= 2) {
        for (int64_t at = 0; at < half; at += count) {
            Complex root = fft->roots[at];
            for (int64_t i = at; i < at + count; i++) {
                Complex a = from[i], b = from[i + half], difference = {a.re - b.re, a.im - b.im};
                to[at + i] = (Complex){a.re + b.re, a.im + b.im};
                to[at + i + count] = at ? times(difference, root) : difference;
            }
        }
        Complex *done = to;
        to = from;
        from = done;
    }
    return from;
}

/* Since 2jk = j^2 + k^2 - (k - j)^2, a transform is a convolution between two chirps. */
static void plan_bluestein(Call *call, Fft *fft) {
    int64_t n = fft->length, size = fft->size;
    Complex *chirp = SCRATCH(call, Complex, n), *room = SCRATCH(call, Complex, 2 * size);
    /* k^2 is kept modulo 2n, which keeps the angles small and exact. */
    for (int64_t k = 0, square = 0; k < n; square = (square + 2 * k + 1) % (2 * n), k++) {
        chirp[k] = root_of_unity(square, 2 * n);
        Complex tap = {chirp[k].re / (double)size, -chirp[k].im / (double)size};
        room[k] = room[(size - k) % size] = tap;
    }
    fft->chirp = chirp;
    fft->filter = power_of_two(fft, room, room + size);
}

Fft plan_fft(Call *call, int64_t length) {
    bool direct = (length & (length - 1)) == 0;
    Fft fft = {length, 1};
    while (fft.size < (direct ? length : 2 * length - 1))
        fft.size *= 2;
    Complex *roots = SCRATCH(call, Complex, fft.size / 2);
    for (int64_t k = 0; k < fft.size / 2; k++)
        roots[k] = root_of_unity(k, fft.size);
    fft.roots = roots;
    if (!direct)
        plan_bluestein(call, &fft);
    return fft;
}

const Complex *run_fft(const Fft *fft, Complex *room) {
    Complex *spare = room + fft->size;
    if (!fft->chirp)
        return power_of_two(fft, room, spare);
    for (int64_t k = 0; k < fft->size; k++)
        room[k] = k < fft->length ? times(room[k], fft->chirp[k]) : (Complex){0};
    const Complex *spectrum = power_of_two(fft, room, spare);
    /* The inverse transform is the forward one between two conjugations. */
    for (int64_t k = 0; k < fft->size; k++)
        room[k] = conjugate(times(spectrum[k], fft->filter[k]));
    const Complex *convolved = power_of_two(fft, room, spare);
    for (int64_t k = 0; k < fft->length; k++)
        room[k] = times(conjugate(convolved[k]), fft->chirp[k]);
    return room;
}
