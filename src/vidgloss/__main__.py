from vidgloss.cli.main import main

main()
