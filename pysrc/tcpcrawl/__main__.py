from tcpcrawl.cli.main import tcpcrawl

tcpcrawl()
