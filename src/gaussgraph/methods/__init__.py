"""The searches and estimators that users can name, each as a record. The records import no numerics."""
