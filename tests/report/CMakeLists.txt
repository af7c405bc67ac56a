quoin_test(report quoin_report)
