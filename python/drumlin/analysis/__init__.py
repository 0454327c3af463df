"""Clustering depth, advice, measurement, forecasts and upkeep, and the classes of their results."""

import importlib
from typing import TYPE_CHECKING

from drumlin.analysis.methods import AnalysisMethods

if TYPE_CHECKING:
    from drumlin.analysis.advice import (
        Advice,
        Candidate,
        Estimate,
        KeyDdl,
        LayoutScore,
        QueryShape,
        SkippedQuery,
        Verification,
    )
    from drumlin.analysis.depth import ClusteringReport, KeyRange
    from drumlin.analysis.forecasts import (
        ChangeHistory,
        ChangeModel,
        RetentionCost,
        RetentionForecast,
        StorageAmount,
        SuspendCost,
        SuspendForecast,
    )
    from drumlin.analysis.measurement import (
        AnswerDifference,
        ColdTiming,
        Machine,
        MeasuredQuery,
        MeasuredShape,
        MeasuredTable,
        Measurement,
        MeasureVerdict,
        Performance,
        QueryRuns,
        Timing,
    )
    from drumlin.analysis.replication import (
        DivergedCommit,
        PromotionReport,
        Refresh,
        RefreshReport,
        ScheduledRefresh,
    )
    from drumlin.analysis.upkeep import (
        CheckFinding,
        CheckReport,
        DamagedTable,
        ExportReport,
        KeyRotationReport,
        MaintenanceReport,
        ReclusterReport,
        RecoveryReport,
        RekeyReport,
        RepairCount,
        RepairReport,
        RepairRow,
        RepairTotal,
        Rewrite,
    )
else:

    def __getattr__(name: str) -> type:
        """Makes the classes on first use, to keep `import drumlin` quick."""
        if name in __all__:
            for module in ("advice", "depth", "forecasts", "measurement", "replication", "upkeep"):
                if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Advice",
    "AnalysisMethods",
    "AnswerDifference",
    "Candidate",
    "ChangeHistory",
    "ChangeModel",
    "CheckFinding",
    "CheckReport",
    "ClusteringReport",
    "ColdTiming",
    "DamagedTable",
    "DivergedCommit",
    "Estimate",
    "ExportReport",
    "KeyDdl",
    "KeyRange",
    "KeyRotationReport",
    "LayoutScore",
    "Machine",
    "MaintenanceReport",
    "MeasureVerdict",
    "MeasuredQuery",
    "MeasuredShape",
    "MeasuredTable",
    "Measurement",
    "Performance",
    "PromotionReport",
    "QueryRuns",
    "QueryShape",
    "ReclusterReport",
    "RecoveryReport",
    "Refresh",
    "RefreshReport",
    "RekeyReport",
    "RepairCount",
    "RepairReport",
    "RepairRow",
    "RepairTotal",
    "RetentionCost",
    "RetentionForecast",
    "Rewrite",
    "ScheduledRefresh",
    "SkippedQuery",
    "StorageAmount",
    "SuspendCost",
    "SuspendForecast",
    "Timing",
    "Verification",
]
