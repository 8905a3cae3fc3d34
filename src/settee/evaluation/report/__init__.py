from settee.evaluation.report.report import Report as Report
