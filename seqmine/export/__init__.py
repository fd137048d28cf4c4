"""Taking results away: reports, sequence files, and the lines that give a result again."""
