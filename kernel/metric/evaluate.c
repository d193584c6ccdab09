#include "kernel/metric/expression.h"

#define LARGEST_WHOLE 0x1p62

static double remainder_of(double left, double right)
{
    bool are_whole_numbers =
        __builtin_fabs(left) < LARGEST_WHOLE && __builtin_fabs(right) < LARGEST_WHOLE;

    return are_whole_numbers && (int64_t)right ? (double)((int64_t)left % (int64_t)right)
                                               : NOT_A_NUMBER;
}

static double operate(char operator, double left, double right)
{
    switch (operator) {
    case '|':
        return left != 0 || right != 0;
    case '^':
        return (left != 0) != (right != 0);
    case '&':
        return left != 0 && right != 0;
    case '<':
        return left < right;
    case '>':
        return left > right;
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    case '/':
        return right != 0 ? left / right : NOT_A_NUMBER;
    default:
        return remainder_of(left, right);
    }
}

double expression_value(const struct node *node, leaf_reader *read, void *context)
{
    if (node->kind < NODE_IF)
        return node->kind == NODE_NUMBER ? node->number : read(context, node);
    double second = expression_value(node->operands[1], read, context);

    if (node->kind == NODE_IF)
        return expression_value(node->operands[second != 0 ? 0 : 2], read, context);
    double first = expression_value(node->operands[0], read, context);

    if (node->kind == NODE_MIN)
        return first < second ? first : second;
    if (node->kind == NODE_MAX)
        return first > second ? first : second;
    if (node->kind == NODE_RATIO)
        return second != 0 ? first / second : 0;
    return operate(node->operator, first, second);
}
