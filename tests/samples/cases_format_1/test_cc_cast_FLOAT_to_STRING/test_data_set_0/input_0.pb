BinputJŒÓ B ~˜ÂÓ\þÀGÞ,Bó{“A<F´ÂàCfÁ¡±)ÂÌ™†ÂcH´Âc½…>!ÂÂœð‡B8[B8ÁÂR
ÆÂ®£B(S†Â†W«BsS‰BèF‚Bý¦¡A	bàÁ¾p¡Â¡yBTdÁkõuÂ¸¹Á4DSÂóÔŒBìëXÂòªòAÒ®ÁÂ‡Bù-jB