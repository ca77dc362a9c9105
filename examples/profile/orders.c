/* The same orders summed through a linked list or from an array. Usage: orders list|array */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ORDERS = 1 << 20, ROUNDS = 2 };

struct order {
    struct order *next;
    double price, quantity;
    char customer[40];
};

static struct order orders[ORDERS];

__attribute__((noinline)) static double sum_list(const struct order *order)
{
    double sum = 0;
    for (; order; order = order->next)
        sum += order->price * order->quantity;
    return sum;
}

__attribute__((noinline)) static double sum_array(const struct order *first)
{
    double sum = 0;
    for (const struct order *order = first; order < first + ORDERS; order++)
        sum += order->price * order->quantity;
    return sum;
}

int main(int count, char **arguments)
{
    /* The list visits every order once, in a scattered sequence that ends back at the first. */
    for (size_t i = 0; i < ORDERS; i++) {
        size_t next = (i * 1664525 + 1013904223) % ORDERS;
        orders[i].next = next ? &orders[next] : NULL;
        orders[i].price = 2.5;
        orders[i].quantity = 4;
    }
    double sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        orders->quantity = round;
        sum += count > 1 && strcmp(arguments[1], "array") == 0 ? sum_array(orders) : sum_list(orders);
    }
    printf("%g\n", sum);
    return 0;
}
