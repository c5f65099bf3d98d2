from gaussgraph.cli.app import main

main()
