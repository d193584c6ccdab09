#include "kernel/metric/expression.h"

#include "arch/memory.h"
#include "lib/libc.h"
#include "lib/string.h"

#define LARGEST_EXPONENT 400

/* From the loosest to the tightest. */
static const char *const precedence[] = {"|", "^", "&", "<>", "+-", "*/%"};

static const struct function {
    const char *name;
    enum node_kind kind;
} functions[] = {{"min", NODE_MIN},
                 {"max", NODE_MAX},
                 {"d_ratio", NODE_RATIO},
                 {"has_event", NODE_HAS_EVENT},
                 {"source_count", NODE_NUMBER},
                 {"aggr_nr", NODE_NUMBER}};

struct parser {
    const char *next;
    unsigned nesting;
    struct problem *problem;
};

static struct node *parse_choice(struct parser *parser);

static bool is_name_character(char c)
{
    return is_digit(c) || is_letter(c) || (c && strchr("_.:@?", c));
}

static const char *scan_digits(const char *text, double *number, int *count)
{
    for (*count = 0; is_digit(*text); ++*count)
        *number = *number * 10 + (*text++ - '0');
    return text;
}

const char *scan_real(const char *text, double *number)
{
    int whole, decimals = 0, exponent_digits;
    double exponent = 0, scale = 1;

    *number = 0;
    text = scan_digits(text, number, &whole);
    if (*text == '.')
        text = scan_digits(text + 1, number, &decimals);
    if (!whole && !decimals)
        return NULL;
    bool has_sign = *text == 'e' && (text[1] == '-' || text[1] == '+');

    if (*text == 'e' && is_digit(text[1 + has_sign])) {
        const char *sign = text + 1;

        text = scan_digits(sign + has_sign, &exponent, &exponent_digits);
        exponent = *sign == '-' ? -exponent : exponent;
    }
    exponent -= decimals;
    for (int i = 0; i < LARGEST_EXPONENT && (i < exponent || i < -exponent); i++)
        scale *= 10;
    *number = exponent < 0 ? *number / scale : *number * scale;
    return text;
}

static struct node *fail(const struct parser *parser, const char *expected)
{
    if (*parser->next)
        problem_set(parser->problem, "%s is expected at '%.40s'", expected, parser->next);
    else
        problem_set(parser->problem, "%s is missing at the end", expected);
    return NULL;
}

static struct node *fail_for_depth(const struct parser *parser)
{
    problem_set(parser->problem, "it is more than %d operations deep", MAX_EXPRESSION_DEPTH);
    return NULL;
}

static struct node *make(const struct parser *parser, struct node node)
{
    struct node *made = SCRATCH_ARRAY(struct node, 1);

    for (size_t i = 0; i < COUNT_OF(node.operands) && node.operands[i]; i++)
        node.depth = max_u64(node.depth, node.operands[i]->depth + 1);
    if (node.depth > MAX_EXPRESSION_DEPTH)
        return fail_for_depth(parser);
    if (made)
        *made = node;
    else
        problem_set(parser->problem, "there is not enough memory for it");
    return made;
}

static void skip_space(struct parser *parser)
{
    while (is_blank(*parser->next) || *parser->next == '\n' || *parser->next == '\r')
        parser->next++;
}

static bool take_character(struct parser *parser, char wanted)
{
    skip_space(parser);
    return *parser->next == wanted && parser->next++;
}

static bool take_word(struct parser *parser, const char *word)
{
    skip_space(parser);

    const char *rest = after_prefix(parser->next, word);

    return rest && !is_name_character(*rest) && *rest != '\\' && (parser->next = rest);
}

static struct node *parse_name(struct parser *parser, enum node_kind kind)
{
    skip_space(parser);

    const char *end = parser->next + (kind == NODE_LITERAL);

    while (is_name_character(*end) || (*end == '\\' && end[1]))
        end += *end == '\\' ? 2 : 1;
    if (end == parser->next)
        return fail(parser, kind == NODE_NAME ? "a number, a name or (" : "an event");
    char *name = memory_scratch(end - parser->next + 1, 1);

    for (char *to = name; name && parser->next < end; parser->next++) {
        parser->next += *parser->next == '\\';
        *to++ = *parser->next == '@' ? '/' : *parser->next;
    }
    if (!name)
        problem_set(parser->problem, "there is not enough memory for it");
    return name ? make(parser, (struct node){kind, .name = name}) : NULL;
}

/* One CPU has one of each PMU, so `source_count` is 1. */
static struct node *parse_call(struct parser *parser, enum node_kind kind)
{
    bool takes_event = kind == NODE_HAS_EVENT || kind == NODE_NUMBER;
    struct node *first, *second = NULL;

    if (!take_character(parser, '('))
        return fail(parser, "(");
    if (!(first = takes_event ? parse_name(parser, NODE_HAS_EVENT) : parse_choice(parser)))
        return NULL;
    if (!takes_event && !take_character(parser, ','))
        return fail(parser, "a comma");
    if (!takes_event && !(second = parse_choice(parser)))
        return NULL;
    if (!take_character(parser, ')'))
        return fail(parser, ")");
    if (takes_event)
        return kind == NODE_NUMBER ? make(parser, (struct node){NODE_NUMBER, .number = 1}) : first;
    return make(parser, (struct node){kind, .operands = {first, second}});
}

static struct node *parse_operand(struct parser *parser)
{
    double number;

    if (take_character(parser, '(')) {
        struct node *inner = parse_choice(parser);

        return !inner || take_character(parser, ')') ? inner : fail(parser, ")");
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (take_word(parser, functions[i].name))
            return parse_call(parser, functions[i].kind);

    const char *end = scan_real(parser->next, &number);

    if (!end || is_name_character(*end))
        return parse_name(parser, *parser->next == '#' ? NODE_LITERAL : NODE_NAME);
    parser->next = end;
    return make(parser, (struct node){NODE_NUMBER, .number = number});
}

static struct node *parse_signed(struct parser *parser)
{
    bool is_negative = false;

    while (take_character(parser, '-'))
        is_negative = !is_negative;

    struct node *operand = parse_operand(parser), *zero;

    if (!operand || !is_negative)
        return operand;
    if (!(zero = make(parser, (struct node){NODE_NUMBER})))
        return NULL;
    return make(parser, (struct node){NODE_OPERATOR, '-', .operands = {zero, operand}});
}

static size_t level_of(char operator)
{
    size_t level = 0;

    while (level < COUNT_OF(precedence) && !(operator&& strchr(precedence[level], operator)))
        level++;
    return level;
}

/* With the operators of this level and the tighter ones. */
static struct node *parse_operations(struct parser *parser, size_t least_level)
{
    struct node *left = parse_signed(parser);

    while (left) {
        skip_space(parser);

        char operator= * parser->next;
        size_t level = level_of(operator);

        if (level < least_level || level == COUNT_OF(precedence))
            break;
        parser->next++;
        if (++parser->nesting > MAX_EXPRESSION_DEPTH)
            return fail_for_depth(parser);

        struct node *right = parse_operations(parser, level + 1);

        parser->nesting--;
        left = right ? make(parser, (struct node){NODE_OPERATOR, operator, .operands = {left, right}})
                     : NULL;
    }
    return left;
}

static struct node *parse_alternative(struct parser *parser, struct node *value)
{
    struct node *condition = parse_operations(parser, 0), *other;

    if (!condition)
        return NULL;
    if (!take_word(parser, "else"))
        return fail(parser, "else");
    if (!(other = parse_choice(parser)))
        return NULL;
    return make(parser, (struct node){NODE_IF, .operands = {value, condition, other}});
}

static struct node *parse_choice(struct parser *parser)
{
    if (++parser->nesting > MAX_EXPRESSION_DEPTH)
        return fail_for_depth(parser);

    struct node *node = parse_operations(parser, 0);

    if (node && take_word(parser, "if"))
        node = parse_alternative(parser, node);
    parser->nesting--;
    return node;
}

struct node *expression_parse(const char *text, struct problem *problem)
{
    struct parser parser = {text, .problem = problem};
    struct node *root = parse_choice(&parser);

    skip_space(&parser);
    return root && *parser.next ? fail(&parser, "an operator") : root;
}
