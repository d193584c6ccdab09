/* The fields of a line of CSV. */
#ifndef KERNEL_REPORT_CSV_H
#define KERNEL_REPORT_CSV_H

/* Text of the user's, followed by `suffix`. It is quoted as RFC 4180 says, where that is needed. */
void csv_name(const char *name, const char *suffix, const char *separator);

/* Our own words give way to the separator, so that splitting a line at it stays safe. */
void csv_words(const char *text, const char *separator);

/* For each of the benchmark's parameters a separator, its name, another and its value. */
void csv_parameters(const char *separator);

#endif
