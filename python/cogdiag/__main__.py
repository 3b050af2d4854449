from cogdiag.cli import main

raise SystemExit(main())
