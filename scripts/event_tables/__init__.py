"""Generates the vendor name tables that pmu/events/internal/tables.h lays out."""
