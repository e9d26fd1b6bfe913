/* What the heading of a list's column says of it. */
#ifndef NCG_DATASET_HEADING_H
#define NCG_DATASET_HEADING_H

/* The later, the more surely it is the person's column. */
typedef enum {
    NCG_HEADING_OTHER,          /* File name, Year, Notes */
    NCG_HEADING_UNKNOWN,        /* words that mean nothing here */
    NCG_HEADING_CLASS,          /* Class, ID: the person in a data set, but not in a school */
    NCG_HEADING_PERSONS_NUMBER, /* Student ID */
    NCG_HEADING_SOMEONES_NAME,  /* Guest name, Teacher name */
    NCG_HEADING_PART_OF_NAME,   /* First name, Surname */
    NCG_HEADING_ROLE,           /* Student, Subject, Label */
    NCG_HEADING_NAME,           /* Name, Person */
    NCG_HEADING_FULL_NAME       /* Full name, Student name */
} ncg_heading;

ncg_heading ncg_read_heading(const char *text);

#endif
