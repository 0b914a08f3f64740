from cogstruct.cli import main

main()
