quoin_test(net quoin_net)
