"""Generates the vendor name tables that pmu/events/tables.h lays out."""
