#include "stats/shape.h"

#include "stats/shape_terms.h"
#include "stats/summary.h"

#include <math.h>
#include <string.h>

// Noise that takes longer than this share of the series to forget itself cannot be told from a
// trend, and is taken for one.
#define LONGEST_MEMORY (1.0 / 12)
// A second fault in one series is rarer than a first that its term fits badly.
#define SECOND_FAULT_PRICE 12.0

typedef double Vector[SHAPE_MAX_POINTS];

// Least squares on whitened values (Prais and Winsten), one column at a time (Gram and Schmidt).
typedef struct {
    const ShapeInput *input;
    double correlation;
    int columns;
    Vector basis[FAMILY_COUNT + 1];
    double triangle[FAMILY_COUNT + 1][FAMILY_COUNT + 1], projection[FAMILY_COUNT + 1];
    Vector residual;
} Solver;

static double dot(const double *left, const double *right, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += left[i] * right[i];
    return sum;
}

static void add_scaled(double *target, const double *source, double factor, int count) {
    for (int i = 0; i < count; i++)
        target[i] += factor * source[i];
}

static void whiten(double *curve, int count, double correlation) {
    for (int i = count - 1; i > 0; i--)
        curve[i] -= correlation * curve[i - 1];
    curve[0] *= sqrt(1 - correlation * correlation);
}

static void solver_add(Solver *solver, const double *curve) {
    const int count = solver->input->count, column = solver->columns++;
    double *added = solver->basis[column];
    memcpy(added, curve, sizeof(Vector));
    whiten(added, count, solver->correlation);
    for (int earlier = 0; earlier < column; earlier++) {
        const double overlap = dot(added, solver->basis[earlier], count);
        solver->triangle[earlier][column] = overlap;
        add_scaled(added, solver->basis[earlier], -overlap, count);
    }
    const double length = sqrt(dot(added, added, count));
    solver->triangle[column][column] = length > 1e-9 ? length : INFINITY;
    for (int i = 0; i < count; i++)
        added[i] /= solver->triangle[column][column];
    solver->projection[column] = dot(added, solver->residual, count);
    add_scaled(solver->residual, added, -solver->projection[column], count);
}

// Fits the level and every term of the shape.
static void solver_start(Solver *solver, const ShapeInput *input, const Shape *shape) {
    *solver = (Solver){.input = input, .correlation = shape->correlation};
    Vector curve = {0};
    for (int i = 0; i < input->count; i++) {
        solver->residual[i] = input->values[i];
        curve[i] = 1;
    }
    whiten(solver->residual, input->count, shape->correlation);
    solver_add(solver, curve);
    for (Family family = 0; family < FAMILY_COUNT; family++) {
        if (shape->terms[family].kind == TERM_NONE)
            continue;
        term_draw(input, &shape->terms[family], curve);
        solver_add(solver, curve);
    }
}

static double cost_of_squares(const ShapeInput *input, double squares) {
    const double unresolved = input->count * input->resolution * input->resolution;
    // Less than the count, since a short series is easily fitted by chance.
    return (input->count - 3) * log(fmax(squares, 0) + unresolved);
}

// The search for the best term of one kind, with the other families held as they are.
typedef struct {
    const Solver *solver;
    Term best;
    double gain; // in the sum of squares; below zero until a term is found
} Search;

static void try_term(Search *search, TermKind kind, int from, int to) {
    const Solver *solver = search->solver;
    const int count = solver->input->count;
    const Term term = {kind, from, to, 0};
    if (!term_is_placed_well(solver->input, &term))
        return;
    Vector curve;
    term_draw(solver->input, &term, curve);
    whiten(curve, count, solver->correlation);
    double squared_length = dot(curve, curve, count);
    for (int column = 0; column < solver->columns; column++) {
        const double overlap = dot(curve, solver->basis[column], count);
        squared_length -= overlap * overlap;
    }
    const double along = dot(curve, solver->residual, count);
    if (squared_length < 1e-9 || !term_allows_size(solver->input, &term, along))
        return;
    if (along * along / squared_length > search->gain) {
        search->gain = along * along / squared_length;
        search->best = term;
    }
}

// Moves one edge of the term over all positions, coarsely first where that is safe.
static void scan_edge(Search *search, TermKind kind, bool moves_start) {
    const int count = search->solver->input->count;
    const int stride = term_traits(kind).sharp ? 1 : 1 + count / 24;
    const Term held = search->best;
    for (int at = 1; at < count; at += stride)
        try_term(search, kind, moves_start ? at : held.from, moves_start ? held.to : at);
    const int found = moves_start ? search->best.from : search->best.to;
    for (int at = found - stride + 1; stride > 1 && at < found + stride; at++)
        try_term(search, kind, moves_start ? at : held.from, moves_start ? held.to : at);
}

// A box is one step less another, so what is known of the steps prices every box at once.
static void search_boxes(Search *search) {
    const Solver *solver = search->solver;
    const int count = solver->input->count;
    const double kept = 1 - solver->correlation;
    Vector along = {0}, overlaps[FAMILY_COUNT + 1] = {{0}};
    for (int at = 1; at < count; at++) {
        Vector step;
        term_draw(solver->input, &(Term){TERM_STEP, at, 0, 0}, step);
        whiten(step, count, solver->correlation);
        along[at] = dot(step, solver->residual, count);
        for (int column = 0; column < solver->columns; column++)
            overlaps[column][at] = dot(step, solver->basis[column], count);
    }
    double best = -1;
    for (int from = 1; from < count; from++) {
        for (int to = from + 1; to < count; to++) {
            double squared_length =
                1 + (to - from - 1) * kept * kept + solver->correlation * solver->correlation;
            for (int column = 0; column < solver->columns; column++) {
                const double overlap = overlaps[column][from] - overlaps[column][to];
                squared_length -= overlap * overlap;
            }
            const double contrast = along[from] - along[to];
            if (contrast * contrast > best * squared_length) {
                try_term(search, TERM_BOX, from, to);
                best = search->gain;
            }
        }
    }
}

static Search search_kind(const Solver *solver, TermKind kind) {
    Search search = {.solver = solver, .gain = -1};
    const Family family = term_traits(kind).family;
    if (kind == TERM_LINE) {
        try_term(&search, kind, 0, 0);
    } else if (kind == TERM_BOX) {
        search_boxes(&search);
    } else if (family != FAMILY_BUMP) {
        scan_edge(&search, kind, family != FAMILY_START_UP);
    } else {
        for (int width = 5; width < solver->input->count; width += 1 + width / 2) {
            for (int from = 2; from + width < solver->input->count; from += 1 + width / 3)
                try_term(&search, kind, from, from + width);
        }
        for (int pass = 0; pass < 3 && search.gain >= 0; pass++)
            scan_edge(&search, kind, pass % 2 == 0);
    }
    return search;
}

static void place_family(const ShapeInput *input, Shape *shape, Family family) {
    shape->terms[family] = (Term){0};
    Solver solver;
    solver_start(&solver, input, shape);
    const double squares = dot(solver.residual, solver.residual, input->count);
    double least = INFINITY;
    for (TermKind kind = TERM_DECAY; kind <= TERM_HUMP; kind++) {
        if (term_traits(kind).family != family)
            continue;
        const Search search = search_kind(&solver, kind);
        const double cost = cost_of_squares(input, squares - search.gain) + term_traits(kind).price;
        if (search.gain >= 0 && cost < least) {
            least = cost;
            shape->terms[family] = search.best;
        }
    }
}

// Sets the level and the terms' sizes, and leaves what they do not explain in `left`.
static void solve_sizes(const ShapeInput *input, Shape *shape, double *left) {
    Solver solver;
    solver_start(&solver, input, shape);
    double sizes[FAMILY_COUNT + 1] = {0};
    for (int column = solver.columns - 1; column >= 0; column--) {
        double rest = solver.projection[column];
        for (int later = column + 1; later < solver.columns; later++)
            rest -= solver.triangle[column][later] * sizes[later];
        sizes[column] = rest / solver.triangle[column][column];
    }
    shape->level = sizes[0];
    for (int i = 0; i < input->count; i++)
        left[i] = input->values[i] - shape->level;
    int column = 1;
    for (Family family = 0; family < FAMILY_COUNT; family++) {
        Term *term = &shape->terms[family];
        if (term->kind == TERM_NONE)
            continue;
        Vector curve;
        term->size = sizes[column++];
        term_draw(input, term, curve);
        add_scaled(left, curve, -term->size, input->count);
    }
}

// Fits the sizes and the noise to the terms as they are placed, and prices the whole.
static void settle(const ShapeInput *input, Shape *shape) {
    const int count = input->count;
    Vector left = {0};
    for (int pass = 0; pass < 2; pass++) {
        solve_sizes(input, shape, left);
        const double squares = dot(left + 1, left + 1, count - 2);
        const double correlation = squares > 0 ? dot(left, left + 1, count - 1) / squares : 0;
        shape->correlation = fmax(0, fmin(correlation, exp(-1 / (LONGEST_MEMORY * count))));
    }
    shape->noise = stats_robust_deviation(left, (size_t)count);
    whiten(left, count, shape->correlation);
    shape->cost = cost_of_squares(input, dot(left, left, count)) -
                  log(1 - shape->correlation * shape->correlation);
    int faults = 0;
    for (Family family = 0; family < FAMILY_COUNT; family++) {
        shape->cost += term_traits(shape->terms[family].kind).price;
        if (family != FAMILY_START_UP && shape->terms[family].kind != TERM_NONE && faults++)
            shape->cost += SECOND_FAULT_PRICE;
    }
}

// The shape with one more family, every term placed again in the light of the others.
static Shape extend(const ShapeInput *input, Shape shape, Family added) {
    place_family(input, &shape, added);
    settle(input, &shape);
    for (int pass = 0; pass < 3; pass++) {
        const double before = shape.cost;
        for (Family offset = 1; offset <= FAMILY_COUNT; offset++) {
            const Family family = (added + offset) % FAMILY_COUNT;
            if (shape.terms[family].kind != TERM_NONE)
                place_family(input, &shape, family);
        }
        settle(input, &shape);
        if (shape.cost > before - 1)
            break;
    }
    return shape;
}

static void keep_cheaper(Shape *best, Shape other) {
    if (other.cost < best->cost)
        *best = other;
}

Shape stats_fit_shape(const ShapeInput *input) {
    Shape flat = {0};
    settle(input, &flat);
    const Shape start_up = extend(input, flat, FAMILY_START_UP);
    Shape best = flat;
    keep_cheaper(&best, start_up);
    for (Family family = FAMILY_TREND; family < FAMILY_COUNT; family++) {
        const Shape alone = extend(input, flat, family);
        keep_cheaper(&best, alone);
        if (start_up.cost < flat.cost)
            keep_cheaper(&best, extend(input, start_up, family));
        if (alone.cost < flat.cost)
            keep_cheaper(&best, extend(input, alone, FAMILY_START_UP));
    }
    const Shape first = best;
    for (Family family = FAMILY_TREND; family < FAMILY_COUNT && first.cost < flat.cost; family++) {
        if (first.terms[family].kind != TERM_NONE)
            continue;
        keep_cheaper(&best, extend(input, first, family));
        Shape without_start_up = first;
        without_start_up.terms[FAMILY_START_UP] = (Term){0};
        if (first.terms[FAMILY_START_UP].kind != TERM_NONE)
            keep_cheaper(&best, extend(input, without_start_up, family));
    }
    // A term that stood in for a later one may no longer be worth its price.
    for (Family family = 0; family < FAMILY_COUNT; family++) {
        Shape without = best;
        without.terms[family] = (Term){0};
        settle(input, &without);
        keep_cheaper(&best, without);
    }
    return best;
}
