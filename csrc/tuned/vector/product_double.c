#include "tuned/vector/product.h"
#include "tuned/vector/wide.h"

enum { WIDTH = 2 * HALF };

typedef struct {
    Doubles rows[MAX_DEPTH][2];
    int64_t top, depth, left, width; /* the part of b that it holds */
} Panel;

static void pack(const DoubleProduct *p, Panel *panel) {
    for (int64_t l = 0; l < panel->depth; l++) {
        const double *b = p->b + (panel->top + l) * p->b_row_step + panel->left * p->b_column_step;
        double row[WIDTH];
        UNROLLED for (int j = 0; j < WIDTH; j++) {
            row[j] = j < panel->width ? b[j * p->b_column_step] : 0;
        }
        memcpy(panel->rows[l], row, sizeof row);
    }
}

INLINE void tile(const DoubleProduct *p, const Panel *panel, int64_t first, int rows) {
    Doubles sums[TILE_ROWS][2] = {0};
    const double *a = p->a + first * p->a_row_step + panel->top * p->a_column_step;
    for (int64_t l = 0; l < panel->depth; l++, a += p->a_column_step)
        UNROLLED for (int i = 0; i < rows; i++) {
            Doubles x = splat_double(a[i * p->a_row_step]);
            sums[i][0] = multiply_add_doubles(x, panel->rows[l][0], sums[i][0]);
            sums[i][1] = multiply_add_doubles(x, panel->rows[l][1], sums[i][1]);
        }
    UNROLLED for (int i = 0; i < rows; i++) {
        double *y = p->y + (first + i) * p->y_step + panel->left;
        Wide sum =
            wide_add(load_wide(TYPE_DOUBLE, y, 0, panel->width), (Wide){sums[i][0], sums[i][1]});
        store_wide(TYPE_DOUBLE, y, 0, panel->width, sum);
    }
}

static void accumulate(const DoubleProduct *product) {
    DoubleProduct p = *product; /* a copy, which stores to y cannot alias */
    Panel panel;
    for (panel.top = 0; panel.top < p.k; panel.top += MAX_DEPTH)
        for (panel.left = 0; panel.left < p.n; panel.left += WIDTH) {
            panel.depth = p.k - panel.top < MAX_DEPTH ? p.k - panel.top : MAX_DEPTH;
            panel.width = p.n - panel.left < WIDTH ? p.n - panel.left : WIDTH;
            pack(&p, &panel);
            int64_t i = 0;
            for (; i + TILE_ROWS <= p.m; i += TILE_ROWS)
                tile(&p, &panel, i, TILE_ROWS);
            for (; i < p.m; i++)
                tile(&p, &panel, i, 1);
        }
}

const FastDoubleProduct FAST_TABLE(fast_double_product) = {accumulate};
