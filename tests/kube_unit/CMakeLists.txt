quoin_test(kube_unit quoin_kube)
