Broken:
  status: implemnted
