list "argoimage_application" "shop" {
  provider = argoimage

  config {
    match_labels = { team = "shop" }
  }
}
