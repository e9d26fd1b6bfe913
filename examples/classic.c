/* Teaches a perceptron a table's last column, and prints its answers for the first rows.
 *
 *   classic iris.csv 4-8-3 */
#include <neocog_classic.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    if (count != 3) {
        fprintf(stderr, "usage: %s TABLE TOPOLOGY\n", arguments[0]);
        return 2;
    }
    neocog_context *context = neocog_context_new();
    if (!context) {
        return 1;
    }
    neocog_mlp_options options = NEOCOG_INIT(neocog_mlp_options);
    options.topology = arguments[2];
    options.target = "last";
    options.task = NEOCOG_MLP_CLASSIFY;
    options.test = 0.2;

    neocog_table *table = NULL;
    neocog_classic *network = NULL;
    neocog_table *answers = NULL;
    int failed = neocog_table_read(context, arguments[1], NULL, &table) ||
                 neocog_mlp_learn(context, table, &options, &network) ||
                 neocog_classic_apply(context, network, table, &answers);
    if (failed) {
        fprintf(stderr, "%s\n", neocog_error(context));
    } else {
        printf("%.1f%% of the last fifth are right\n",
               100 * neocog_classic_figure(network, "accuracy"));
        for (size_t row = 0; row < 5 && row < neocog_table_rows(answers); row++) {
            printf("row %zu: %s\n", row + 1, neocog_table_text(answers, row, 0));
        }
    }
    neocog_table_free(answers);
    neocog_classic_free(network);
    neocog_table_free(table);
    neocog_context_free(context);
    return failed;
}
