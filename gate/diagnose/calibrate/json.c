#include "diagnose/calibrate/calibration.h"

#include "model/result_file.h"

static const JsonField spread_fields[] = {
    {JSON_FIELD(Spread, least), JSON_NUMBER},
    {JSON_FIELD(Spread, median), JSON_NUMBER},
    {JSON_FIELD(Spread, greatest), JSON_NUMBER},
};
static const JsonShape spread_shape = JSON_SHAPE(Spread, spread_fields);

static const JsonField bias_fields[] = {
    {JSON_FIELD(Bias, of), JSON_TEXT},         {JSON_FIELD(Bias, against), JSON_TEXT},
    {JSON_FIELD(Bias, change), JSON_NUMBER},   {JSON_FIELD(Bias, p), JSON_NUMBER},
    {JSON_FIELD(Bias, systematic), JSON_BOOL},
};
static const JsonShape bias_shape = JSON_SHAPE(Bias, bias_fields);

static const JsonField score_fields[] = {
    {JSON_FIELD(RuleScore, false_reds), JSON_INT},
    {JSON_FIELD(RuleScore, inconclusive), JSON_INT},
    {JSON_FIELD(RuleScore, false_greens), JSON_INT},
    {JSON_FIELD(RuleScore, false_oks), JSON_INT},
    {JSON_FIELD(RuleScore, real_change_reds), JSON_INT},
};
static const JsonShape score_shape = JSON_SHAPE(RuleScore, score_fields);

static const JsonField cell_fields[] = {
    {JSON_FIELD(SweepCell, warmup_kept), JSON_BOOL},
    {JSON_FIELD(SweepCell, rounds), JSON_INT},
    {JSON_FIELD(SweepCell, rounds_taken), JSON_INT},
    {JSON_FIELD(SweepCell, threshold), JSON_NUMBER},
    {JSON_FIELD(SweepCell, median_rule), JSON_STRUCT, .shape = &score_shape},
    {JSON_FIELD(SweepCell, perfgate), JSON_STRUCT, .shape = &score_shape},
};
static const JsonShape cell_shape = JSON_SHAPE(SweepCell, cell_fields);

static const JsonField setting_fields[] = {
    {JSON_FIELD(Setting, threshold), JSON_NUMBER},
    {JSON_FIELD(Setting, rounds), JSON_INT},
};
static const JsonShape setting_shape = JSON_SHAPE(Setting, setting_fields);

static const JsonField metric_fields[] = {
    {JSON_FIELD(MetricCalibration, name), JSON_TEXT},
    {JSON_FIELD(MetricCalibration, unit), JSON_TEXT},
    {JSON_FIELD(MetricCalibration, rounds), JSON_INT},
    {JSON_FIELD(MetricCalibration, typical), JSON_NUMBER},
    {JSON_FIELD(MetricCalibration, threshold), JSON_NUMBER},
    {JSON_FIELD(MetricCalibration, rounds_needed), JSON_INT, .sparse = true},
    {JSON_FIELD(MetricCalibration, floor), JSON_NUMBER},
    {JSON_FIELD(MetricCalibration, spread), JSON_STRUCT, .shape = &spread_shape},
    {JSON_FIELD(MetricCalibration, spread_with_warmup), JSON_POINTER, .shape = &spread_shape},
    {JSON_FIELD(MetricCalibration, arm_bias), JSON_LIST, .shape = &bias_shape},
    {JSON_FIELD(MetricCalibration, position_bias), JSON_LIST, .shape = &bias_shape},
    {JSON_FIELD(MetricCalibration, real_change), JSON_NUMBER},
    {JSON_FIELD(MetricCalibration, recommended), JSON_POINTER, .shape = &setting_shape},
    {JSON_FIELD(MetricCalibration, sweep), JSON_LIST, .shape = &cell_shape},
};
static const JsonShape metric_shape = JSON_SHAPE(MetricCalibration, metric_fields);

static const JsonField block_fields[] = {
    {JSON_FIELD(WarmupBlock, first), JSON_INT},     {JSON_FIELD(WarmupBlock, last), JSON_INT},
    {JSON_FIELD(WarmupBlock, value), JSON_NUMBER},  {JSON_FIELD(WarmupBlock, excess), JSON_NUMBER},
    {JSON_FIELD(WarmupBlock, left_out), JSON_BOOL},
};
static const JsonShape block_shape = JSON_SHAPE(WarmupBlock, block_fields);

static const JsonField warmup_fields[] = {
    {JSON_FIELD(WarmupBlocks, counted_in), JSON_TEXT},
    {JSON_FIELD(WarmupBlocks, unit), JSON_TEXT},
    {JSON_FIELD(WarmupBlocks, cut), JSON_INT},
    {JSON_FIELD(WarmupBlocks, steady), JSON_BOOL},
    {JSON_FIELD(WarmupBlocks, blocks), JSON_LIST, .shape = &block_shape},
};
static const JsonShape warmup_shape = JSON_SHAPE(WarmupBlocks, warmup_fields);

static const JsonField benchmark_fields[] = {
    {JSON_FIELD(BenchmarkCalibration, name), JSON_TEXT},
    {JSON_FIELD(BenchmarkCalibration, pairing), JSON_ENUM, .names = pairing_names},
    {JSON_FIELD(BenchmarkCalibration, warmup), JSON_POINTER, .shape = &warmup_shape},
    {JSON_FIELD(BenchmarkCalibration, metrics), JSON_LIST, .shape = &metric_shape},
};
static const JsonShape benchmark_shape = JSON_SHAPE(BenchmarkCalibration, benchmark_fields);

static const JsonField uncalibrated_fields[] = {
    {JSON_FIELD(Uncalibrated, name), JSON_TEXT},
    {JSON_FIELD(Uncalibrated, reason), JSON_TEXT},
};
static const JsonShape uncalibrated_shape = JSON_SHAPE(Uncalibrated, uncalibrated_fields);

static const JsonField recommendation_fields[] = {
    {JSON_FIELD(Recommendation, threshold), JSON_NUMBER},
    {JSON_FIELD(Recommendation, rounds), JSON_INT},
    {JSON_FIELD(Recommendation, max_rounds), JSON_INT},
    {JSON_FIELD(Recommendation, policy), JSON_TEXT},
};
static const JsonShape recommendation_shape = JSON_SHAPE(Recommendation, recommendation_fields);

static const JsonField calibration_fields[] = {
    {JSON_FIELD(Calibration, seed), JSON_INT},
    {JSON_FIELD(Calibration, decisions), JSON_INT},
    {JSON_FIELD(Calibration, run), JSON_TEXT},
    {JSON_FIELD(Calibration, machine), JSON_STRUCT, .shape = &machine_shape},
    {JSON_FIELD(Calibration, identical), JSON_BOOL},
    {JSON_FIELD(Calibration, confidence), JSON_NUMBER},
    {JSON_FIELD(Calibration, recommendation), JSON_POINTER, .shape = &recommendation_shape},
    {JSON_FIELD(Calibration, warnings), JSON_LIST, .shape = &warning_shape},
    {JSON_FIELD(Calibration, uncalibrated), JSON_LIST, .shape = &uncalibrated_shape},
    {JSON_FIELD(Calibration, benchmarks), JSON_LIST, .shape = &benchmark_shape},
};
static const JsonShape calibration_shape = JSON_SHAPE(Calibration, calibration_fields);

cJSON *calibration_json(Arena *arena, const Calibration *calibration) {
    cJSON *document = json_new_object(arena);
    json_map_write(document, &calibration_shape, calibration);
    return document;
}
